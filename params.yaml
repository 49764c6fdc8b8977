# docs/settings.md explains every key. A variant takes `defaults`, then its experiment's keys, then its own.

experiment: quick  # what bare `snakemake` and `dvc repro` run
storage: artifacts  # models, caches and logs; on a cluster, scratch storage such as $SCRATCH/pfm

defaults:
  data: {size: 32}
  labels: false  # as in the paper
  scoring: {samples: 2048}
  seeds: [0]

experiments:
  quick:
    description: The paper's three variants on 5,000 MNIST digits, with small MLPs.
    data: {source: digits}
    network: {width: 192}
    training: {steps: 2200}
    scoring: {features: [classifier], frontier: [1, 3, 5]}
    variants:
      linear: {degree: 1, network: {width: 256}, training: {steps: 1400}}
      quadratic: {degree: 2, training: {steps: 1800}}
      quartic: {degree: 4}

  mnist:
    description: The paper's three variants on all of MNIST, with small MLPs.
    data: {source: mnist}  # or a folder of the four files
    network: {width: 192}
    training: {steps: 6000}
    scoring: {features: [classifier, inception-tv], frontier: [1, 3, 5]}
    variants:
      linear: {degree: 1, network: {width: 256}, training: {steps: 4000}}
      quadratic: {degree: 2, training: {steps: 4400}}
      quartic: {degree: 4}

  attention:
    description: A transformer in which attention dominates, with each variant trained equally long.
    data: {source: mnist}
    network: {backbone: transformer}
    partition: blocks
    training: {batch: 32, lr: 3.0e-3}
    distillation: {length: 0}
    sampling: {steps: 4}
    scoring: {features: [classifier, inception-tv], frontier: [2, 3, 4]}
    variants:
      linear: {degree: 1, training: {steps: 2150}}
      quadratic: {degree: 2, training: {steps: 6000}}
      quartic: {degree: 4, training: {steps: 9000}, sampling: {steps: [3, 3, 2, 2]}}

  fast:
    description: The best linear recipe against the best polynomial one, trained equally long.
    data: {source: mnist}
    network: {width: 320, depth: 3}
    training: {batch: 512}
    distillation: {length: 0.15}
    scoring: {features: [classifier, inception-tv], frontier: [1, 3, 5]}
    variants:
      linear: {degree: 1, training: {steps: 12000}}
      pfm: {degree: 2, training: {steps: 12000}, sampling: {steps: [2, 1]}}  # the first half leaves little to chance

  quality:
    description: Larger networks, for the best images. They want a GPU.
    data: {source: mnist}
    scoring: {features: [inception-tv, classifier], frontier: [2, 3, 4, 6, 8]}
    variants:
      mlp:
        degree: 4
        network: {width: 768, depth: 4, context_width: 384}
        training: {steps: 30000, batch: 1024, lr: 1.0e-3, ema: 0.999}
        distillation: {length: 0.1}
        sampling: {steps: 8, leap: false}
      unet: &large-unet
        degree: 2
        network: {backbone: unet, width: 64, multipliers: [1, 2, 2], attention: [8], shared: true, predict: clean}
        training: {steps: 12000, batch: 128, lr: 1.0e-3, ema: 0.999}
        distillation: {length: 0}
        sampling: {steps: 16}
      unet-linear: {<<: *large-unet, degree: 1, training: {steps: 7000, batch: 128, lr: 1.0e-3, ema: 0.999}}

  seeds-mnist:
    description: Linear against quadrants in a few minutes of training, over three seeds.
    data: {source: mnist}
    seeds: [0, 1, 2]
    training: {batch: 512}
    scoring: {features: [classifier, inception-tv], frontier: [1, 3, 5]}
    variants:
      linear: {degree: 1, network: {width: 320, depth: 3}, training: {steps: 4000}, distillation: {length: 0.12}}
      pfm: {partition: quadrants, network: {width: 192}, training: {steps: 6000}}

  seeds-cifar10:
    description: The same two recipes on the first 20,000 images of CIFAR-10.
    data: {source: cifar10, first: 20000}
    seeds: [0, 1, 2]
    training: {flips: true}
    scoring: {features: [classifier], split: validation, frontier: [1, 3, 5]}
    variants:
      linear: {degree: 1, network: {width: 320, depth: 3}, training: {steps: 1600}, distillation: {length: 0.12}}
      pfm: {partition: quadrants, network: {width: 192}, training: {steps: 2700}}

  # The paper fixes the data, the UNet, 8 epochs, 2,048 samples and FID. All else is our choice: TorchCFM's own.
  paper: &paper
    description: >-
      The paper's Tables 1 and 2. Network sizes, optimizers and solvers are our choice, from TorchCFM's examples.
      Literal rows use the paper's anchors and frame as printed.
    data: {source: mnist, channels: 3}
    network: {backbone: unet}
    training:
      {epochs: 8, batch: 128, lr: 1.0e-3, betas: [0.9, 0.999], warmup: 0, decay: 0, clip: null, ema: 0, times: uniform}
    distillation: {length: 0}
    sampling: {solver: dopri5, tolerance: 1.0e-4}
    scoring: {features: [inception]}
    complexity_side: 64
    variants:
      <<: &mnist-rows
        linear: {degree: 1, published: {fid: 65.1961, ms_per_image: 31.32}}
        quadratic: {degree: 2, published: {fid: 70.5654, ms_per_image: 35.04}}
        quartic: {degree: 4, published: {fid: 65.8411, ms_per_image: 31.80}}
        quadratic-literal: {degree: 2, anchors: literal, frame: raw}
        quartic-literal: {degree: 4, anchors: literal, frame: raw}
      cifar10-linear: &cifar10
        degree: 1
        data: {source: cifar10}
        network: &cifar10-unet
          {backbone: unet, width: 128, depth: 2, multipliers: [1, 2, 2, 2], attention: [16], head_channels: 64, dropout: 0.1}
        training: {lr: 2.0e-4, warmup: 5000, clip: 1, ema: 0.9999, flips: true}
      cifar10-quadratic: {<<: *cifar10, degree: 2}
      cifar10-quartic: {<<: *cifar10, degree: 4}
      cifar10-quadratic-literal: {<<: *cifar10, degree: 2, anchors: literal, frame: raw}
      cifar10-quartic-literal: {<<: *cifar10, degree: 4, anchors: literal, frame: raw}

  paper-mnist:
    <<: *paper
    description: The MNIST rows of the paper's Table 2 at its full settings, in features that need no GitHub.
    scoring: {features: [inception-tv, classifier]}
    variants: *mnist-rows

  cifar10-small:
    description: The paper's variants on the first 20,000 images of CIFAR-10, with small MLPs.
    data: {source: cifar10, first: 20000}
    network: {shared: false}
    training: {steps: 3000, flips: true}
    distillation: {length: 0}
    scoring: {features: [inception-tv, classifier], split: validation}
    variants:
      linear: {degree: 1}
      quadratic: {degree: 2}
      quartic: {degree: 4}
      quartic-literal: {degree: 4, anchors: literal, frame: raw}

  anchors:
    description: Anchors fitted by likelihood, fitted to Equation 6, and left as noise, over three seeds.
    data: {source: mnist}
    seeds: [0, 1, 2]
    network: {width: 192}
    training: {steps: 3000}
    scoring: {features: [classifier], split: validation}
    variants:
      likelihood: {}
      divergence: {training: {anchor_loss: divergence}}
      noise: {anchors: noise}

  ablation:
    description: Paths on the half split, in both frames, and the paper's literal anchors, with small MLPs.
    data: {source: mnist}
    network: {shared: false, predict: velocity}
    training: {steps: 2000, times: uniform}
    degree: 2
    scoring: {features: [classifier], split: validation}
    grid:
      frame: [anchor, raw]
      path: [lagrange, chebyshev, straight, spline, trigonometric]
    variants:
      literal: {anchors: literal, frame: raw, path: lagrange}

  search:
    description: The paper's proposed search over divisions, with small MLPs.
    data: {source: mnist}
    network: {width: 192}
    training: {steps: 3000}
    scoring: {features: [classifier], split: validation, frontier: [1, 3, 5]}
    grid:
      partition: [rows, columns, blocks]
      degree: [2, 4, 8, 16]
    variants:
      linear: {degree: 1, network: {width: 256}, training: {steps: 2000}}

  cifar10-long:
    description: TorchCFM's published CIFAR-10 recipe, beside our defaults on the same network. It takes days on a GPU.
    data: {source: cifar10}
    network: *cifar10-unet
    training:
      {steps: 400000, batch: 128, lr: 2.0e-4, betas: [0.9, 0.999], warmup: 5000, decay: 0, clip: 1, ema: 0.9999, flips: true}
    scoring: {features: [inception], samples: 50000, split: all, snapshots: 4}
    variants:
      torchcfm:
        degree: 1
        training: {times: uniform, coupling: ot}
        distillation: {length: 0}
        sampling: {solver: dopri5, tolerance: 1.0e-5}
        published: {fid: 3.5}
      pfm:
        partition: quadrants
        network: {shared: true, predict: clean}
        training: {batch: 512}  # a step sees one part of each image
        sampling: {steps: 4}

  check:
    description: A minute's work that proves a new cluster. Its images are not meant to be good.
    data: {source: digits}
    network: {backbone: unet, multipliers: [1, 2], attention: []}
    training: {steps: 10, batch: 16}
    distillation: {length: 0}
    sampling: {steps: 2}
    scoring: {features: [classifier], samples: 64}
    variants:
      quadratic: {degree: 2}
