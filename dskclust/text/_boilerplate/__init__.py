"""Signatures, disclaimers and banners: text that many documents repeat and that tells no topic.

`detection` decides from a sample which repeated text is boilerplate, with the help of `runs` and
`roles`. `removal` takes it out of every document, and `left_out` lists it for the user.
"""
