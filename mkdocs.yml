# `make docs` builds the site. docs/site/ has the rest of its settings.
site_name: Verla
site_description: Checked linear algebra for GPUs and CPUs
use_directory_urls: false
strict: true
exclude_docs: /site/
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/site/hooks.py]
markdown_extensions: [pymdownx.superfences, {pymdownx.highlight: {use_pygments: false}}, {toc: {permalink: true}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [bindings/python]
          options:
            allow_inspection: false
            docstring_options: {warnings: false}
            extensions: [docs/site/docstrings.py]
            heading_level: 2
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false

nav:
  - Verla: index.md
  - installing.md
  - For users of:
      - NumPy: numpy.md
      - PyTorch: pytorch.md
      - Python, JAX, CuPy and Dask: python.md
      - Julia: julia.md
      - C++: api.md
      - C: c.md
      - Fortran, R and LAPACK: lapack.md
      - MPI and ScaLAPACK: mpi.md
      - oneAPI: sycl.md
      - cuSOLVER, MAGMA and oneMath: porting.md
      - The shell: command.md
  - Routines: [eig.md, generalized.md, functions.md, exponential.md, qr.md, lu.md, cholesky.md, svd.md, blas.md, sparse.md]
  - Trust: [check.md, doctor.md, performance.md]
  - Reference:
      - Python: reference/python.md
      - C++ and C: reference/cpp.md
      - changelog.md
  - Contributing: [architecture.md, adding_a_routine.md, testing.md]
