# RoTA-Bench's questions as an lmms-eval task. docs/guides/questions.md has the command.
task: rota_questions
dataset_path: parquet
dataset_kwargs:
  data_files:
    test: build/questions/questions.parquet
test_split: test
output_type: generate_until
doc_to_visual: !function utils.picture
doc_to_text: text
doc_to_target: answer
process_results: !function utils.score
generation_kwargs:
  max_new_tokens: 4096
  temperature: 0
  do_sample: false
metric_list:
  - {metric: seeing, aggregation: mean, higher_is_better: true}
  - {metric: foreseeing, aggregation: mean, higher_is_better: true}
  - {metric: direction, aggregation: mean, higher_is_better: true}
  - {metric: angle, aggregation: mean, higher_is_better: true}
metadata:
  version: 1
