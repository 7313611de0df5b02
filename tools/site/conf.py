"""Sphinx's settings. Nothing here may make a page ask another host for a script or a font."""

project = html_title = "A Fair Comparison"
extensions = ["myst_nb", "sphinx-mathjax-offline"]
include_patterns = ["index.md", "*/*.ipynb"]

nb_execution_mode = "off"
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
myst_heading_slug_func = "tools.guards.links.jupyter_anchor"
suppress_warnings = ["myst.header"]

# Jupyter also typesets what stands inside HTML, such as the <summary> of a recall question.
myst_update_mathjax = False
mathjax3_config = {"tex": {"inlineMath": [["$", "$"], ["\\(", "\\)"]]}}

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["course.css"]
html_copy_source = html_show_copyright = html_use_index = False
