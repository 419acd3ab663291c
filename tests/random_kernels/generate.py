"""Small random kernels. Each is made right, and about half then get changes that may break them.

A kernel is phases with barriers between them. In a phase, all work-items use an array in one safe way.
No index or branch depends on memory, so the accesses are the same in any order of the work-items.
"""

import random
from dataclasses import dataclass

GROUP, GROUPS = 8, 3
#: The elements of each buffer.
SIZE = GROUP * GROUPS
BUFFERS = ["data", "counts", "sums", "started"]
HELPERS = """\
int load_global(global const int *p, int i) { return p[i]; }
int load_local(local const int *p, int i) { return p[i]; }
void store_global(global int *p, int i, int v) { p[i] = v; }
void store_local(local int *p, int i, int v) { p[i] = v; }
void wait_for_group(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
"""
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
PERMUTATIONS = ["l", "n - 1 - l", "l ^ 1", "(l + 3) % n", "l * 5 % n"]
COLLIDING = ["l / 2", "0", "l & 3", "l * l % n"]
STRAYING = ["l + 1", "l - 1", "2 * l", "n", "l + n", "-l"]
SOME_ITEMS = ["l < 4", "l & 1", "l == 0", "l != 5", "g % 3 == 0"]
WHOLE_GROUPS = ["w != 1", "n > 2", "base < n"]
READS = ["sum += {p}[{i}];", "sum += *({p} + ({i}));", "sum += load_{space}({p}, {i});"]
WRITES = ["{p}[{i}] = {v};", "*({p} + ({i})) = {v};", "store_{space}({p}, {i}, {v});"]
UPDATES = ["{p}[{i}] += {v};"]
ATOMICS = ["atomic_add(&{p}[{i}], {v});", "atomic_inc({p} + ({i}));", "sum += atomic_max(&{p}[{i}], {v});"]
#: `part` is the work-group's own part of `data`.
SPACES = {"tile": "local", "spare": "local", "part": "global", "data": "global", "counts": "global"}


@dataclass
class Access:
    form: str
    array: str
    index: str
    value: str
    prefix: str = ""

    def __str__(self) -> str:
        return self.prefix + self.form.format(p=self.array, i=self.index, v=self.value, space=SPACES[self.array])


@dataclass
class Kernel:
    name: str
    source: str
    #: Whether it was left as it was made.
    is_right: bool


def phase(rng: random.Random, number: int) -> list[Access]:
    accesses: list[Access] = []
    for array in rng.sample(["tile", "tile", "spare", "part", "part", "counts"], 3):
        if any(access.array == array for access in accesses):
            continue
        way = "atomic" if array == "counts" else rng.choice(["read", "read", "own", "own", "own", "atomic", "same"])
        own = rng.choice(PERMUTATIONS)
        for _ in range(rng.randint(1, 2)):
            forms = {"read": READS, "own": READS + 2 * WRITES + UPDATES, "atomic": ATOMICS, "same": WRITES}[way]
            index = own if way == "own" else rng.choice(PERMUTATIONS + COLLIDING)
            value = str(-1 - number) if way == "same" else f"g + {100 * rng.randint(1, 9999)}"
            prefix = rng.choice(["", "", "", f"if ({rng.choice(SOME_ITEMS)}) ", "for (int k = 0; k < 2; k++) "])
            accesses.append(Access(rng.choice(forms), array, index, value, prefix))
    return rng.sample(accesses, len(accesses))


def change(rng: random.Random, accesses: list[Access], barriers: list[str]) -> None:
    access, at = rng.choice(accesses), rng.randrange(len(barriers))
    some = rng.choice(SOME_ITEMS)
    match rng.choice(["stray", "stray", "collide", "form", "share", "drop", "drop", "fence", "fence", "diverge"]):
        case "stray":
            access.index = rng.choice(STRAYING)
        case "collide":
            access.index, access.form = rng.choice(COLLIDING), rng.choice(WRITES + UPDATES)
        case "form":
            access.form = rng.choice(READS + WRITES + ATOMICS)
        case "share":
            access.array = "data"
        case "drop":
            barriers[at] = ""
        case "fence":
            barriers[at] = f"barrier(CLK_{rng.choice(['LOCAL', 'GLOBAL'])}_MEM_FENCE);"
        case "diverge":
            loop = "for (int k = 0; k <= l % 2; k++)"
            forms = [f"if ({some}) {BARRIER}", f"if ({some}) wait_for_group();", f"{loop} {BARRIER}"]
            barriers[at] = rng.choice([*forms, f"if ({some}) return; {BARRIER}"])


def kernel(seed: int) -> Kernel:
    rng = random.Random(seed)
    phases = [phase(rng, number) for number in range(rng.randint(2, 3))]
    either = f"if ({rng.choice(WHOLE_GROUPS)}) {BARRIER} else wait_for_group();"
    forms = [BARRIER, BARRIER, "wait_for_group();", f"for (int k = 0; k <= w; k++) {BARRIER}", either]
    barriers = [rng.choice(forms) for _ in phases[1:]]
    changes = rng.choice([0, 0, 0, 1, 2, 2, 3, 3])
    for _ in range(changes):
        change(rng, [access for accesses in phases for access in accesses], barriers)
    lines = [
        f"local int tile[{GROUP}], spare[{GROUP}];",
        "int l = get_local_id(0), n = get_local_size(0), w = get_group_id(0), g = get_global_id(0);",
        "int base = w * n, sum = 0;",
        "global int *part = data + base;",
        "started[g] = 1; tile[l] = g; spare[l] = -g;",
        "barrier(CLK_LOCAL_MEM_FENCE);",
    ]
    for accesses, barrier in zip(phases, [*barriers, "sums[g] = sum;"], strict=True):
        lines += [*map(str, accesses), barrier]
    parameters = ", ".join(f"global int *{name}" for name in BUFFERS)
    body = "".join(f"    {line}\n" for line in lines if line)
    return Kernel(f"k{seed}", f"kernel void k{seed}({parameters}) {{\n{body}}}\n", changes == 0)
