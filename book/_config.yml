title: Randomized answers and random intercepts
author: The rrbayes developers
copyright: "2027"
exclude_patterns: [downloads, _explorer]
bibtex_bibfiles: [references.bib]
execute:
  execute_notebooks: "off"  # the pipeline has run them
parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]
html:
  home_page_in_navbar: true
sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx-mathjax-offline
    - sphinx_exercise
    - rrbayes.publish.site
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
  config:
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    myst_heading_anchors: 3
    bibtex_reference_style: author_year
    suppress_warnings: [bibtex.missing_field]
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    html_copy_source: false
    html_theme_options:
      use_download_button: false
      use_fullscreen_button: false
      navbar_persistent: []
    html_context:
      default_mode: auto
