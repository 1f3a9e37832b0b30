site_name: rota-bench
site_dir: build/site
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - getting-started.md
  - glossary.md
  - Guides:
      - guides/building.md
      - guides/icons.md
      - guides/versions.md
      - guides/auditing.md
      - guides/publishing.md
      - guides/operating.md
      - guides/queries.md
      - guides/evaluating.md
      - guides/reports.md
      - guides/questions.md
      - guides/training.md
      - guides/fine-tuning.md
      - guides/play.md
      - guides/hosting.md
      - guides/contributing.md
  - Explanations:
      - explanations/protocol.md
      - explanations/paper.md
      - explanations/metrics.md
      - explanations/shapes.md
      - explanations/svg.md
      - explanations/splits.md
      - explanations/search.md
      - explanations/solver.md
      - explanations/formats.md
      - explanations/architecture.md
  - Reference:
      - reference/commands.md
      - reference/recipe.md
      - reference/columns.md
      - reference/rejects.md
      - reference/metrics.md
      - reference/assets.md
      - reference/python.md
  - measurements.md
