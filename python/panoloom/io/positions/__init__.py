"""Files that list where tiles lie: Fiji's TileConfiguration.txt, and CSV."""
