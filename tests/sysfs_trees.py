"""What the kernel shows of each generation's PMUs."""

from pathlib import Path

IBS_TYPE = 11
LOADS = "event=0xcd,umask=0x1,ldlat=3"
STORES = "event=0xcd,umask=0x2"
OLD_STORES = "event=0xd0,umask=0x82"
AUX = "event=0x03,umask=0x82"


def intel(loads=None, stores=None, aux=None, pmu_type=4, end="\n", **files):
    events = {"mem-loads": loads, "mem-stores": stores, "mem-loads-aux": aux}
    return {"type": f"{pmu_type}\n", "format/event": "config:0-7\n",
            "format/umask": "config:8-15\n", "format/ldlat": "config1:0-15\n",
            "caps/max_precise": "3\n",
            **{f"events/{name}": text + end for name, text in events.items() if text},
            **{name.replace("__", "/"): text for name, text in files.items()}}


def atom(**options):
    return intel("event=0xd0,umask=0x5,ldlat=3", "event=0xd0,umask=0x6", **options)


def ibs(**formats):
    return {"ibs_op": {"type": f"{IBS_TYPE}\n", "format/cnt_ctl": "config:19\n",
                       **{f"format/{name}": text + "\n" for name, text in formats.items()}},
            "cpu": intel(caps__max_precise="0\n")}


TREES = {
    "Nehalem": {"cpu": intel("event=0x0b,umask=0x10,ldlat=3")},
    "Sandy Bridge": {"cpu": intel(LOADS, STORES)},
    "Skylake": {"cpu": intel(LOADS, OLD_STORES)},
    "Sapphire Rapids": {"cpu": intel(LOADS, STORES, AUX)},
    "Sierra Forest": {"cpu": atom()},
    "Alder Lake": {"cpu_core": intel(LOADS, STORES, AUX, end="", cpus="0\n"),
                   "cpu_atom": atom(pmu_type=10, end="\0\0\0", cpus="1\n")},
    "Lunar Lake": {"cpu_core": intel(LOADS, STORES, end="", format__umask="config:8-15,40-47\n",
                                     cpus="0\n"),
                   "cpu_atom": atom(pmu_type=10, end="\0", format__ldlat=None, cpus="1\n")},
    "Knights Landing": {"cpu": intel()},
    "guest without PEBS": {"cpu": intel(LOADS, STORES, caps__max_precise="0\n")},
    "Zen 2": ibs(),
    "Zen 5": ibs(l3missonly="config:16", swfilt="config2:0", ldlat="config1:0-11"),
    "no PMU": {},
}


def write_tree(name):
    """Returns the root, which stands for /sys."""
    root = Path("sys").resolve()
    for pmu, files in TREES[name].items():
        for file, text in files.items():
            path = root / "bus/event_source/devices" / pmu / file
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is not None:
                path.write_text(text)
    return root
