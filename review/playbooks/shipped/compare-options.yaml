format: 1
name: compare-options
summary: Compare the options that some documents describe, and recommend one.
inputs:
  - name: decision
    label: What is being chosen
    help: For example, a laptop for the field team.
  - name: factors
    label: What matters
    help: For example, price and battery life.
  - name: documents
    kind: files
goal:
  title: "Compare the options: {{decision}}"
  description: |
    Compare the options in the documents, to choose {{decision}}. What matters: {{factors}}.
    Give each option's figures, with their source. Where a document is silent, say so and do not guess.
    Recommend one if the evidence favours it, and say what choosing it gives up.
  criteria:
    - key: compared
      text: "Every option is compared on {{factors}}"
    - key: recommended
      text: "The recommendation follows from the evidence on {{factors}}, and names its drawbacks"
