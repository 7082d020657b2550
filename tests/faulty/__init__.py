"""An app that makes real workers crash, hang or dawdle on cue."""
