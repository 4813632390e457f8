site_name: pytest-recjudge
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - Start:
      - getting-started.md
      - getting-started.zh.md
      - concepts.md
  - Guides:
      - guide-pull-requests.md
      - guide-changing-a-judge.md
      - guide-trusting-a-judge.md
      - guide-experiments.md
      - candidates.md
      - red.md
      - inconclusive.md
  - Reference:
      - Every public name: reference.md
      - requests.md
      - importing.md
      - recommenders.md
      - rubrics.md
      - metrics.md
      - pictures.md
      - judges.md
      - training.md
      - gates.md
      - experiments.md
      - agreement.md
      - versions.md
      - reports.md
      - notebooks.md
      - scale.md
  - Statistics:
      - statistics.md
  - Task packs:
      - recif.md
      - relevance.md
      - scan.md
      - simulation.md
  - Contributing:
      - architecture.md
