"""Tables in and out, figures, per-tab state and the command line."""
