"""A function and its arguments for each operator of torchvision, and each of Core ATen that OpInfo may not reach."""

from typing import Any

import torch
import torchvision

aten = torch.ops.aten


def norm_backward_samples() -> dict[Any, Any]:
    x, gradient, weight, wanted = torch.randn(2, 6, 4), torch.randn(2, 6, 4), torch.randn(6), [True] * 3
    by_layer = aten.native_layer_norm(x, [4], weight[:4], weight[2:], 1e-5)[1:]
    by_group = aten.native_group_norm(x, weight, None, 2, 6, 4, 3, 1e-5)[1:]
    return {
        aten.native_layer_norm_backward.default: (gradient, x, [4], *by_layer, weight[:4], weight[2:], wanted),
        aten.native_group_norm_backward.default: (gradient, x, *by_group, weight, 2, 6, 4, 3, wanted),
    }


def core_samples() -> dict[str, Any]:
    x, images, whole = torch.randn(3, 7), torch.randn(2, 4, 7, 8), torch.randint(-9, 9, (3, 7))
    pooled, places, ones = torch.randn(2, 4, 3, 3), torch.tensor([0, 2, 2, 1, 0]), [1, 1]
    geometry = ([2, 2], [0, 0], ones, False, [0, 0], 2)
    calls = {
        **dict.fromkeys((aten.bitwise_and.Scalar, aten.bitwise_or.Scalar, aten.bitwise_xor.Scalar), (whole, 5)),
        **dict.fromkeys((aten.add.Scalar, aten.sub.Scalar, aten.mul.Scalar, aten.div.Scalar), (x, 0.3)),
        **dict.fromkeys((aten.eq.Scalar, aten.ne.Scalar, aten.lt.Scalar, aten.le.Scalar), (whole, 2)),
        **dict.fromkeys((aten.gt.Scalar, aten.ge.Scalar, aten.fmod.Scalar, aten.remainder.Scalar), (whole, 2)),
        **dict.fromkeys((aten.sym_numel.default, aten.sym_storage_offset.default), (x,)),
        **dict.fromkeys((aten.sym_size.int, aten.sym_stride.int), (x, 0)),
        **norm_backward_samples(),
        aten._native_batch_norm_legit.no_stats: (x, x[0], x[1], True, 0.1, 1e-5),
        aten.any.default: (whole,),
        aten.prod.default: (x,),
        aten.clamp.default: (x, -0.5, 0.2),
        aten.replication_pad3d.default: (images, [1, 2, 0, 1, 3, 1]),
        aten.scatter.src: (x, 1, torch.tensor([[6, 0], [2, 3]]), -x),
        aten.scatter.value: (x, 0, places[None], 1.5),
        aten.pow.Scalar: (1.5, x),
        aten.var.dim: (x, [1]),
        aten.copy.default: (images, torch.randn(8)),
        aten.randperm.default: (9,),
        aten.native_dropout.default: (x, 0.5, False),
        aten.avg_pool1d.default: (x, [3], [2], [1]),
        aten.adaptive_avg_pool1d.default: (x, [3]),
        aten.upsample_bilinear2d.vec: (images, [9, 5], False, None),
        aten.upsample_nearest2d.vec: (images, None, [1.5, 2.0]),
        aten.col2im.default: (torch.randn(2, 8, 12), [4, 5], [2, 2], ones, [0, 0], ones),
        aten._native_batch_norm_legit_no_training.default: (x, x[0], x[1], x[2], x[0].abs(), 0.1, 1e-5),
        aten.embedding_dense_backward.default: (torch.randn(5, 4), places, 3, 1, False),
        aten.avg_pool2d_backward.default: (pooled, images, [3, 3], [2, 2], [0, 0], False, True, None),
        aten._adaptive_avg_pool2d_backward.default: (pooled, images),
        aten.convolution_backward.default: (pooled, images, torch.randn(4, 2, 3, 3), [4], *geometry, [True] * 3),
    }
    return {str(operator): (operator, *arguments) for operator, arguments in calls.items()} | {
        "aten._embedding_bag.default": (lambda *all: aten._embedding_bag(*all)[0], x, places, torch.tensor([0, 2, 2])),
        "aten.atan2.out": (lambda y, x: torch.atan2(y, x, out=torch.empty(3, 7)), x, x.flip(0)),
        "aten.div.Scalar_mode": (lambda x: aten.div.Scalar_mode(x, 0.3, rounding_mode="floor"), x),
        "aten.sym_is_contiguous.default": (lambda x: aten.sym_is_contiguous(x.T), x),
    }


def torchvision_samples() -> dict[str, Any]:
    ops, images, corners = torchvision.ops, torch.randn(2, 12, 9, 11), torch.rand(20, 2) * 14 - 2
    boxes = torch.cat([corners, corners + torch.rand(20, 2) * 9], 1)
    regions = torch.cat([torch.randint(2, (20, 1)), boxes], 1)
    turned = torch.cat([corners, torch.rand(20, 2) * 9, torch.rand(20, 1) * 360], 1)
    deformed = images, torch.randn(2, 36, 5, 11) * 2, torch.randn(4, 6, 3, 2), torch.randn(4), (2, 1), (1, 1), (1, 2)
    calls = {
        ops.nms: (boxes, torch.rand(20), 0.2),
        ops.batched_nms: (boxes, torch.rand(20), torch.randint(3, (20,)), 0.1),
        ops.roi_align: (images, regions, (2, 3), 0.7),
        ops.roi_pool: (images, regions, (2, 3), 0.7),
        ops.ps_roi_align: (images, regions, (2, 3), 0.7),
        ops.ps_roi_pool: (images, regions, (2, 3), 0.7),
        ops.deform_conv2d: (*deformed, torch.rand(2, 18, 5, 11)),
    }
    rotated = {"torchvision.box_iou_rotated": (torch.ops.torchvision.box_iou_rotated, turned, turned[:7])}
    return {f"torchvision.{function.__name__}": (function, *rest) for function, rest in calls.items()} | rotated
