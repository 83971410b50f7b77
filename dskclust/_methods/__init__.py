"""The clustering methods, each in a folder with its kernels, graphs and stages."""
