"""The data that pages work from: its one type, the bundled sets, and where points are drawn."""
