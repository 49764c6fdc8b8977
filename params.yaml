experiment: quick
storage: artifacts
experiments:
  quick:
    scoring: {frontier: [2, 4, 16]}
    training: {steps: 100}
    variants:
      linear: {degree: 1}
      quadratic: {degree: 2}
