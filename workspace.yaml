load_from:
  - python_module:
      module_name: assets_defs.definitions
      location_name: rota
      working_directory: .
