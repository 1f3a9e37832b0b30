"""Multiple-choice questions on a release's solids, which tell seeing a turn from choosing one."""
