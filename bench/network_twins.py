"""The networks of cells/, for PyTorch. Each ReLU is in place, which saves it the most memory."""

from typing import Any

import torch
from torch import nn


def encoder_decoder(side: int) -> tuple[Any, Any]:
    encoder: list[Any] = []
    decoder: list[Any] = []
    before, after = 10, 32
    while side > 16:
        encoder += [nn.Conv2d(before, after, 4, 2, 1), nn.ReLU(inplace=True)]
        decoder = [nn.ConvTranspose2d(after, before, 4, 2, 1), nn.ReLU(inplace=True), *decoder]
        before, after, side = after, 2 * after, side // 2
    net = nn.Sequential(*encoder, *decoder[:-1])
    return net, torch.optim.SGD(net.parameters(), 0.1)


def denoiser(_side: int) -> tuple[Any, Any]:
    def block(before: int, after: int) -> Any:
        convolution = nn.Conv2d(before, after, 3, padding=1, bias=False)
        return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))

    down = [block(1, 32), nn.MaxPool2d(2), block(32, 64), block(64, 64)]
    net = nn.Sequential(*down, nn.Upsample(scale_factor=2), block(64, 32), nn.Conv2d(32, 1, 1))
    return net, torch.optim.Adam(net.parameters(), 0.001)
