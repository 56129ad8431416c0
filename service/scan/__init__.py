"""The range finder as the service sees it: its desk, its folders and their decoding."""
