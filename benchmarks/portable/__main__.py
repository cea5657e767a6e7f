"""The far end of `benchmarks.peers.call`: run the call in the given file, and leave its result there."""

import pickle
import sys
from pathlib import Path

if __name__ == "__main__":
    file = Path(sys.argv[1])
    work = pickle.loads(file.read_bytes())
    file.write_bytes(pickle.dumps(work()))
