"""Sphinx settings. Build the manual with `make docs`."""

project = "depthkit"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
html_theme_options = {"page_width": "1200px"}
