"""The card table in a browser. The rules stay here, and the page only draws and asks."""
