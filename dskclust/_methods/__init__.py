"""The clustering methods, a folder for each subject, behind one interface.

A `Method` is checked settings, and fits row blocks. A `Model` is what a fit leaves behind.
"""

from dskclust._methods.catalog import (
    ESTIMATORS,
    build_method,
    method_from_record,
    model_from_record,
)
from dskclust._methods.method import Fit, Method
from dskclust._methods.model import Assignment, Model
from dskclust._methods.survey import holds_counts

__all__ = [
    "ESTIMATORS",
    "Assignment",
    "Fit",
    "Method",
    "Model",
    "build_method",
    "holds_counts",
    "method_from_record",
    "model_from_record",
]
