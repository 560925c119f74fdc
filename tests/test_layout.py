import ast

from rrbayes.study.files import PACKAGE

LAYERS = {"inference": 0, "data": 0, "ordinal": 1, "mixed": 1, "study": 2, "papers": 3, "report": 4}


def test_imports_go_one_way():
    for package, layer in LAYERS.items():
        for path in (PACKAGE / package).glob("*.py"):
            imports = [
                node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)
            ]
            others = {node.module.split(".")[1] for node in imports if node.module.startswith("rrbayes.")} - {
                package
            }
            assert all(LAYERS[other] < layer for other in others), path
