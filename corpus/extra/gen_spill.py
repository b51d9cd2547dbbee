"""Writes spill/kernel.mlir: a loop that carries more values than any chip has vector registers."""

from pathlib import Path

# 140 vectors of 4 are 560 values. A lane has at most 512 registers, accumulation registers included.
VECTORS, THREADS = 140, 24
STATE = f"memref<{THREADS}x{4 * VECTORS}xi32>"
VECTOR = "vector<4xi32>"


def body() -> list[str]:
    """Each round multiplies every vector by its own neighbour's old value, and adds a far one."""
    every = range(VECTORS)
    types = ", ".join([VECTOR] * VECTORS)
    lines = [
        "%zero = arith.constant 0 : i32",
        "%one = arith.constant 1 : i32",
        "%id = gpu.thread_id x",
    ]
    for i in every:
        lines.append(f"%at{i} = arith.constant {4 * i} : index")
        lines.append(f"%in{i} = vector.load %state[%id, %at{i}] : {STATE}, {VECTOR}")
    carried = ", ".join(f"%s{i} = %in{i}" for i in every)
    lines.append(f"%out:{VECTORS} = scf.for %round = %zero to %rounds step %one")
    lines.append(f"    iter_args({carried})")
    lines.append(f"    -> ({types}) : i32 {{")
    for i in every:
        lines.append(f"  %p{i} = arith.muli %s{i}, %s{(i + 1) % VECTORS} : {VECTOR}")
        lines.append(f"  %t{i} = arith.addi %p{i}, %s{(i + 53) % VECTORS} : {VECTOR}")
    lines += ["  scf.yield " + ", ".join(f"%t{i}" for i in every) + f" : {types}", "}"]
    lines += [f"vector.store %out#{i}, %state[%id, %at{i}] : {STATE}, {VECTOR}" for i in every]
    return [*lines, "gpu.return"]


if __name__ == "__main__":
    indented = "\n".join("      " + line for line in body())
    (Path(__file__).parent / "spill" / "kernel.mlir").write_text(f"""\
// A loop that carries {4 * VECTORS} values, so that every chip must spill; made by gen_spill.py.
module attributes {{gpu.container_module}} {{
  gpu.module @kernels {{
    gpu.func @spill(%state: {STATE}, %rounds: i32)
        kernel attributes {{known_block_size = array<i32: {THREADS}, 1, 1>}} {{
{indented}
    }}
  }}
}}
""")
