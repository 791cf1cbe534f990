"""Numba's arrays in the library and the library's in Numba, by the CUDA array interface.

Run it with the package on the path: under `gridstride check`, or by itself on a GPU.
"""

import numpy as np
from numba import cuda

import gridstride as gs


@cuda.jit
def add_index(x):
    i = cuda.grid(1)
    if i < x.size:
        x[i] += i


def main():
    count = 256
    ramp = np.arange(count, dtype="f4")
    for stream in (0, cuda.stream()):
        theirs = cuda.to_device(ramp, stream=stream)
        add_index[2, 128, stream](theirs)
        gs.for_each("x *= 2", x=theirs)
        add_index[2, 128, stream](theirs)
        gs.map("-x", x=theirs[::2], out=theirs[::2])
        result = theirs.copy_to_host(stream=stream)
        cuda.synchronize()
        assert (result == 5 * ramp * np.tile([-1, 1], count // 2)).all()

        device = gs.asarray(theirs).device
        with gs.Plan(device) as plan:
            gs.for_each("x = abs(x)", x=theirs)
        add_index[2, 128, stream](theirs)
        plan.run()
        add_index[2, 128, stream](theirs)
        cuda.synchronize()
        assert (theirs.copy_to_host() == abs(result + ramp) + ramp).all()

    matrix = cuda.to_device(np.asfortranarray(ramp.reshape(8, -1)))
    assert (gs.sum(matrix, 1).numpy() == ramp.reshape(8, -1).sum(1)).all()
    records = cuda.to_device(np.array([(1, 0.5), (2, 1.5)], [("id", "i4"), ("mass", "f4")]))
    gs.for_each("p.mass *= p.id", p=records)
    assert records.copy_to_host()["mass"].tolist() == [0.5, 3]
    assert gs.sum(cuda.device_array(0)).item() == 0

    ours = gs.arange(count, dtype="f4", device=device)
    shared = cuda.as_cuda_array(ours[::2])
    add_index[1, 128](shared)
    add_index[2, 128](ours)
    cuda.synchronize()
    assert (ours.numpy() == 2 * ramp + np.where(ramp % 2, 0, ramp // 2)).all()
    print("done on", device)


if __name__ == "__main__":
    main()
