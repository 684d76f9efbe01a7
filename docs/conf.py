"""Sphinx's settings. `./run docs` builds the manual."""

import warnings

import skmcmc

project = "skmcmc"
release = skmcmc.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
exclude_patterns = ["_templates"]
templates_path = ["_templates"]
myst_heading_anchors = 3

autodoc_typehints = "none"
numpydoc_show_class_members = False
autosummary_ignore_module_all = False

# An example that warns, of convergence for instance, fails the build.
warnings.filterwarnings("error", category=UserWarning, module="__main__")
sphinx_gallery_conf = {
    "examples_dirs": "../examples/gallery",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$",
    "within_subsection_order": "FileNameSortKey",
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
    "abort_on_example_error": True,
}
