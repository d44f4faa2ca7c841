"""Deploys the operators that Inductor does not compile as the entry points of one library, and compares with Python.

CROSSTORCH names the tool.
"""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import torchvision
from torch import nn
from torch._higher_order_ops.scan import scan
from torch.export import Dim
from torch.utils import _pytree as pytree

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
from crosstorch.export import export  # noqa: E402

torch.manual_seed(0)


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def tied(*shape):
    """Few different values, among them NaN and the infinities."""
    return torch.tensor([torch.nan, torch.inf, -torch.inf, *range(-4, 5)])[torch.randint(12, shape)]


def spoilt(number, *shape):
    """For every third number, a few elements are NaN or infinite."""
    return torch.randn(shape).where(torch.rand(shape) > (0 if number % 3 else 0.1), tied(*shape))


def boxes(count):
    corners = torch.randint(-3, 12, (count, 2)).float()
    return torch.cat([corners, corners + torch.randint(9, (count, 2))], 1)


def regions(count):
    return torch.cat([torch.randint(2, (count, 1)), boxes(count) * 1.7 + torch.rand(count, 4)], 1)


def sorting(x, y):
    narrow = y.to(torch.int8).sort(dim=0, stable=True), y.half().topk(2, 0, largest=False), y[0, 0].sort()
    return (
        x.sort().values,
        x.sort(stable=True, descending=True),
        x.T.argsort(dim=0, stable=True),
        x.topk(1),
        x.topk(3, 0, sorted=False),
        narrow,
    )


def scans(x, y):
    return x.cumsum(1), x.cumprod(0), (x > 0).cumsum(1), y.cumsum(0, dtype=torch.int32), y.half().cumsum(-1)


def searches(x, y):
    steps, order = y.sort(stable=True)
    by_row = torch.searchsorted(steps, x, side="right"), torch.searchsorted(y, x, sorter=order, out_int32=True)
    return by_row, torch.bucketize(x, steps[0].long()), torch.searchsorted(steps[1], 0.5)


def masks(x, y):
    mask = x > 0
    picked = x[mask] + y[mask], y[:, mask[0]], y[mask[:, 0], 1:], y.masked_select(mask[0]), x.nonzero()
    changed, columns = y.clone(), y.clone()
    changed[mask] = x[mask] * 2
    columns[:, mask[1]] = 7.0
    return picked, torch.where(mask), changed, columns, y.masked_scatter(mask, y.T)


def fill(x, values):
    return x.index_put([x > 0], values), x.masked_scatter(x < 0, values)


def scatters(x, index, source):
    kinds = [(kind, has_input) for kind in ("sum", "prod", "mean", "amax", "amin") for has_input in (False, True)]
    reduced = [x.scatter_reduce(0, index, source, kind, include_self=has_input) for kind, has_input in kinds]
    counts = torch.ones_like(x, dtype=torch.int32).scatter_reduce(0, index, -index.int(), "mean")
    return reduced, counts, x.scatter_add(0, index, source), x.index_reduce(0, index[:, 0], source, "amax")


def detect(corners, scores, classes):
    scores, best = scores.topk(20)
    corners, classes = corners[best], classes[best]
    is_sure = scores > 0.5
    kept = torchvision.ops.nms(corners[is_sure], scores[is_sure], 0.25)
    return corners[is_sure][kept], torchvision.ops.batched_nms(corners, scores, classes, 0.1)


def scattered(tensor):
    """A view whose strides have gaps and are in the opposite order."""
    order = list(reversed(range(tensor.dim())))
    return torch.stack([tensor.permute(order)] * 2, -1)[..., 1].permute(order)


def pools(images, places):
    ops, images, places = torchvision.ops, scattered(images), scattered(places)
    aligned = ops.ps_roi_align(images, places, (1, 3), 0.7), ops.ps_roi_align(images, places, 2, 0.5, 2)
    return ops.roi_pool(images, places, (2, 3), 0.6), ops.ps_roi_pool(images, places, (2, 3), 0.6), aligned


def ranks(x, whole):
    """torch leaves open which of several equal values the index of kthvalue or mode names."""
    medians = x.median(), x.median(1), x.nanmedian(), x.nanmedian(0, keepdim=True)
    return medians, x.kthvalue(2, 0).values, whole.mode().values, x.cummax(1), torch.isin(x, x[0]), x.logcumsumexp(0)


def distinct(x, whole):
    wanted = {"return_inverse": True, "return_counts": True}
    uniques = whole.unique(**wanted), scattered(whole).unique(dim=1, **wanted), x.unique_consecutive(**wanted)
    return uniques, whole[0].bincount(minlength=2), x[0].repeat_interleave(whole[1])


def algebra(x, sides):
    linalg, positive = torch.linalg, x @ x.mT + torch.eye(x.shape[-1])
    (left, values, right), (eigenvalues, vectors) = linalg.svd(sides, full_matrices=False), linalg.eigh(x + x.mT)
    spectra = values, left * values[:, None] @ right, eigenvalues, vectors * eigenvalues[:, None] @ vectors.mT
    return linalg.solve(positive, sides), linalg.slogdet(x), linalg.cholesky(positive), linalg.qr(sides), spectra


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 5, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(3, 17, bias=False)
        self.others = nn.ModuleList([nn.RNN(3, 4), nn.RNN(3, 4, nonlinearity="relu"), nn.LSTM(3, 6, proj_size=2)])

    def forward(self, x, first):
        return self.lstm(x), self.gru(x.transpose(0, 1), scattered(first)), [each(x[:, :2]) for each in self.others]


class Loops(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution, self.linear = nn.Conv1d(3, 3, 3, padding=1), nn.Linear(4, 4)

    def forward(self, x):
        def step(count, y):
            return count + 1, self.linear(self.convolution(y)).tanh().contiguous()

        _, y = torch.while_loop(lambda count, _: count < 3, step, (torch.zeros((), dtype=torch.int64), x))
        total, each = scan(lambda total, row: (self.linear(total + row), total.cumsum(1)), y[0] * 1, x)
        return torch.cond(x.sum() > 0, self.linear, lambda z: z.sort().values, (total,)), each


def sample(weights):
    return torch.randn_like(weights), weights.multinomial(2), torch.randint(9, (5,))


def crops(images, places):
    align, images, places = torchvision.ops.roi_align, scattered(images), scattered(places)
    return (
        align(images, places, (2, 3), 0.5),
        align(images, places, 3, 0.7, 2, True),
        align(images, places, 2, 1, 0, True),
    )


def resizes(image):
    floats = image.float().where(image != 0, torch.nan)
    options = [
        {"size": (7, 30), "mode": "bilinear"},
        {"size": (5, 6), "mode": "bicubic", "align_corners": True},
        {"scale_factor": (1.7, 0.6), "mode": "bicubic"},
    ]
    images = image, scattered(image / 255), floats.double()
    results = [F.interpolate(x, antialias=True, **each) for x in images for each in options]
    return results, F.interpolate(images[1], (9, 14), mode="lanczos", antialias=True)


VOLUMES = nn.Sequential(
    nn.Conv3d(2, 4, 3, padding=1, padding_mode="circular"),
    nn.BatchNorm3d(4),
    nn.ReLU(),
    nn.MaxPool3d(3, 2, 1),
    nn.ConvTranspose3d(4, 4, 2, 2, groups=2),
    nn.AdaptiveAvgPool3d((3, 2, 3)),
).eval()


class HalfBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv1d(3, 16, 3, padding=1).half()
        self.project = nn.Linear(16, 48).half()
        self.head = nn.Linear(16, 5).bfloat16()

    def forward(self, x):
        query, key, value = self.project(self.stem(x).mT).unflatten(2, (3, 2, 8)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(query, key, value, is_causal=True).transpose(1, 2).flatten(2)
        return mixed, self.head(mixed.bfloat16()).half()


def transforms(x):
    fft = torch.fft
    spectra = fft.rfft(x), fft.fft(x, dim=0, norm="forward"), fft.ifft2(x + 1j, norm="ortho"), fft.ihfft(x.double())
    shifted = fft.rfft2(x) * (1 + 2j)
    return (
        [torch.view_as_real(each.resolve_conj()) for each in spectra],
        fft.irfft2(shifted, x.shape),
        fft.irfft(shifted, 6),
    )


def denoise(wave, window):
    spectrum = torch.stft(wave, 20, 5, window=window, return_complex=True)
    return torch.istft(spectrum * spectrum.abs().sigmoid(), 20, 5, window=window, length=100), spectrum[:, ::10].angle()


# Each case has a function or a module, a function that makes inputs for a size, and the inputs' dynamic dimensions.
ANY = Dim.DYNAMIC
CASES = {
    "sorting": (sorting, lambda n: (tied(4, n * 20), torch.randint(9, (3, 5))), ({1: ANY}, None)),
    "scans": (scans, lambda n: (tied(3, n), torch.randn(4, 5) * 3), ({1: ANY}, None)),
    "searches": (searches, lambda _: (tied(2, 9), torch.randint(-4, 5, (2, 6)).float()), None),
    "masks": (masks, lambda n: (tied(4, 5) * (n > 1), torch.randn(4, 5)), None),
    "fill": (fill, lambda _: (torch.tensor([1.0, -1, 2, 0, 3]), torch.randn(3)), None),
    "scatters": (scatters, lambda _: (tied(5, 3), torch.randint(5, (6, 2)), tied(6, 3)), None),
    "suppress": (
        lambda corners, scores: torchvision.ops.nms(scattered(corners), scattered(scores), 0.25),
        lambda n: (boxes(n * 10).where(torch.rand(n * 10, 4) > 0.02, tied(1)), tied(n * 10)),
        ({0: ANY}, {0: ANY}),
    ),
    "detect": (detect, lambda n: (boxes(30), torch.rand(30) * (0.44 + n / 50), torch.randint(3, (30,))), None),
    "crops": (crops, lambda n: (spoilt(n, 2, 3, 9, 11), regions(n)), (None, {0: ANY})),
    "pools": (pools, lambda n: (spoilt(n, 2, 12, 9, 11), regions(n)), (None, {0: ANY})),
    "ranks": (ranks, lambda n: (tied(3, n + 1), torch.randint(4, (3, 9))), ({1: ANY}, None)),
    "distinct": (distinct, lambda n: (tied(2, n + 1), torch.randint(3, (2, n + 1))), ({1: ANY}, {1: ANY})),
    "algebra": (algebra, lambda _: (torch.randn(2, 4, 4).double(), torch.randn(2, 4, 6).double()), None),
    "inverse": (torch.linalg.inv, lambda _: (torch.randn(3, 3) + 5 * torch.eye(3),), None),
    "recurrent": (Recurrent(), lambda n: (spoilt(n, 2, 5, 3), torch.randn(1, 2, 17)), None),
    "loops": (Loops(), lambda _: (torch.randn(2, 3, 4),), None),
    "spectra": (lambda z: torch.fft.fft(z * z), lambda _: (torch.randn(2, 6, dtype=torch.cfloat),), None),
    "shrink": (
        nn.Sequential(nn.Conv2d(3, 4, 1), torchvision.transforms.Resize((5, 4))),
        lambda _: (torch.randn(2, 3, 12, 9),),
        None,
    ),
    "resizes": (resizes, lambda n: (torch.randint(256, (1, 3, 4 + n, 55 - 2 * n)).byte(),), ({2: ANY, 3: ANY},)),
    "halves": (HalfBlock(), lambda n: (torch.randn(1, 3, n).half(),), ({2: ANY},)),
    "doubles": (
        lambda x: (x @ x.mT, F.linear(x[0], x[1], x[0, :, 0])),
        lambda n: (torch.randn(2, 5, n).double(),),
        ({2: ANY},),
    ),
    "transforms": (transforms, lambda n: (torch.randn(3, 8 + n),), ({1: ANY},)),
    "denoise": (denoise, lambda _: (torch.randn(2, 100), torch.hann_window(20)), None),
    "volumes": (VOLUMES, lambda n: (torch.randn(n, 2, 4, 8, 7),), ({0: ANY},)),
}


class Deployed:
    def __init__(self, folder):
        cases = CASES | {"sample": (sample, lambda _: (torch.ones(4000, 4),), None)}
        for name, (function, make_inputs, dynamic) in cases.items():
            with torch.no_grad():
                program = export(Function(function), make_inputs(8), dynamic and (dynamic,), False)
            torch.export.save(program, folder / f"{name}.pt2")
        files = [f"{name}.pt2" for name in cases]
        command = [os.environ["CROSSTORCH"], "deploy", *files, "x86-64-v3", "--on", "native", "--library"]
        subprocess.run([*command, "--name", "operators", "-o", "ship"], cwd=folder, check=True)
        sys.path.insert(0, str(folder / "ship"))
        self.library = importlib.import_module("operators")
        self.model = self.library.Model(threads=2)

    def run(self, name, *inputs):
        return [torch.from_numpy(each) for each in self.model.run(name, *(each.numpy() for each in inputs))]


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    return Deployed(tmp_path_factory.mktemp("deploy"))


@pytest.mark.parametrize("name", CASES)
def test_results_are_those_of_python(deployed, name):
    function, make_inputs, _ = CASES[name]
    for size in range(1, 25):
        torch.manual_seed(size)
        inputs = make_inputs(size)
        with torch.no_grad():
            expected = pytree.tree_leaves(function(*inputs))
        for actual, wanted in zip(deployed.run(name, *inputs), expected, strict=True):
            tolerance = {torch.float32: 1e-4, torch.float16: 1e-2, torch.float64: 1e-11, torch.cfloat: 1e-4}.get(
                wanted.dtype, 0
            )
            torch.testing.assert_close(actual, wanted, rtol=tolerance, atol=tolerance / 5, equal_nan=True)


def test_no_regions_give_no_crops(deployed):
    assert deployed.run("crops", torch.randn(2, 3, 9, 11), regions(0))[0].shape == (0, 3, 2, 3)


def test_a_bad_index_is_an_error(deployed):
    for index in (-1, 5):
        with pytest.raises(deployed.library.Error, match="out of bounds"):
            deployed.run("scatters", tied(5, 3), torch.full((6, 2), index), tied(6, 3))
        with pytest.raises(deployed.library.Error, match="out of bounds"):
            deployed.run("crops", torch.randn(2, 3, 9, 11), torch.tensor([[index, 0.0, 0, 4, 4]] * 2))


def test_the_values_must_fit_the_mask(deployed):
    for x in ([1.0, 1, 0, 0, 0], [1.0, 1, 1, 1, 0]):
        with pytest.raises(deployed.library.Error):
            deployed.run("fill", torch.tensor(x), torch.randn(3))


def test_a_singular_matrix_is_an_error(deployed):
    with pytest.raises(deployed.library.Error, match="singular"):
        deployed.run("inverse", torch.ones(3, 3))


def test_random_numbers_go_on_until_a_reset(deployed):
    weights = torch.tensor([1.0, 0, 6, 3]).repeat(4000, 1)
    deployed.model.reset()
    first, second = deployed.run("sample", weights), deployed.run("sample", weights)
    deployed.model.reset()
    torch.testing.assert_close(deployed.run("sample", weights), first, rtol=0, atol=0)
    assert not torch.equal(first[0], second[0]) and abs(first[0].mean()) < 0.03 and abs(first[0].std() - 1) < 0.03
    torch.testing.assert_close(first[1][:, 0].bincount() / 4000, weights[0] / 10, rtol=0, atol=0.03)
