"""What users give: task arguments, selectors, and JSON, YAML or Puppet text."""
