"""Each Process beside its CPU models. Lava executes every file of this folder anew when it compiles a graph."""
