"""The topics of a large collection: found region by region, then merged and refined."""

from dskclust._methods.topics.regional.draft import draft_regional

__all__ = ["draft_regional"]
