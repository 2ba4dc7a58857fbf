"""Runs an R script inside this Python, given R's home and the script.

reticulate then uses this process, and needs no shared libpython, which some builds lack.
"""

import ctypes
import os
import sys

if __name__ == "__main__":
    home, script = sys.argv[1:]
    os.environ["R_HOME"] = home
    library = ctypes.PyDLL(f"{home}/lib/libR.so", ctypes.RTLD_GLOBAL)
    arguments = [b"R", b"--no-echo", b"--no-restore", f"--file={script}".encode()]
    library.Rf_initialize_R(len(arguments), (ctypes.c_char_p * len(arguments))(*arguments))
    library.Rf_mainloop()
