import importlib
import sys

from .timing import case, emit_line

for group in sys.argv[1:]:
    with case(group):
        importlib.import_module("." + group.replace("-", "_"), __package__).run()
    emit_line(finished=group)
