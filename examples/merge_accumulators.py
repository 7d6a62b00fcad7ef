"""Statistics of data that is spread over processes, with the same bits however it is split.

Each worker returns an accumulator, which travels as a small pickle. Dask and mpi4py carry one in the same way:
`sum(client.gather(futures), vx.Accumulator())`, or `comm.allreduce(accumulator)`.
"""

import multiprocessing
import random

import vexact as vx

SHARDS = 24


def load(shard: int) -> list[float]:
    generator = random.Random(shard)
    return [generator.gauss(0, 10.0 ** generator.randrange(12)) for _ in range(1000)]


def summarize(shards: range) -> vx.Accumulator:
    accumulator = vx.Accumulator()
    for shard in shards:
        accumulator.add(load(shard))
    return accumulator


def main() -> None:
    for workers in (1, 2, 3, 4):
        total = vx.Accumulator()
        with multiprocessing.Pool(workers) as pool:
            for part in pool.imap_unordered(summarize, [range(first, SHARDS, workers) for first in range(workers)]):
                total.merge(part)
        print(f"{workers} workers: count {total.count}, mean {total.mean()!r}, stdev {total.stdev()!r}")


if __name__ == "__main__":
    main()
