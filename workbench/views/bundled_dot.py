"""`python -m workbench.views.bundled_dot FORMAT DPI`: a stand-in for `dot`, from standard input to output."""

import sys

import pygraphviz

if __name__ == "__main__":
    file_format, dpi = sys.argv[1:]
    graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
    graph.graph_attr["dpi"] = dpi
    sys.stdout.buffer.write(graph.draw(format=file_format, prog="dot"))
