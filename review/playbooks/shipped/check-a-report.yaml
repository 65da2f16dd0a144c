format: 1
name: check-a-report
summary: Find where a report says more, less or other than its sources do.
inputs:
  - name: subject
    label: What the report is about
    help: In words that the report uses, such as “battery life and prices”.
  - name: report
    label: The report
    kind: files
  - name: sources
    label: Its sources
    kind: files
goal:
  title: "Check the report on {{subject}}"
  description: |
    Check the report ({{report}}) against its sources ({{sources}}).
    Take each figure, date, quotation and comparison in the report, and find it in a source.
    The report is never evidence for itself.
    List each claim that a source contradicts, with both wordings, then each that none supports.
  criteria:
    - key: traced
      text: "Each claim of the report on {{subject}} is traced to a source, or listed as unsupported"
    - key: conflicts
      text: "Where the report and a source differ on {{subject}}, both are quoted"
