stages:
  experiment:
    # Snakemake owns the graph and knows what is current, so DVC always asks it. That takes a second or two.
    cmd: snakemake versioned --config experiment="${experiment}"
    always_changed: true
    params:
      - experiment
      - defaults
      - experiments
    outs:
      - versioned/artifacts:
          persist: true
      - versioned/results
    metrics:
      - versioned/metrics.json:
          cache: false
    plots:
      - versioned/losses.csv:
          cache: false
          template: workflow/plots/curves.json
          x: step
          y: loss
      - versioned/frontier.csv:
          cache: false
          template: workflow/plots/curves.json
          x: ms_per_image
          y: distance
