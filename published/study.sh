#!/bin/sh
# Trains the models of our study, and exports each group as it finishes. Run it again to resume.
# Usage, from the project's folder: sh published/study.sh DATASET FOLDER
# Like any `-S`, it changes params.yaml; restore that from git afterwards.
set -eu
dataset=$1 folder=$2

case $dataset in
vsnli-sample) set -- \
  "lstm_h lstm v_lstm v_lstm_hi v_lstm_both vqa vqa_blind vqa_hi vqa_hi_blind" \
  "bimpm v_bimpm v_bimpm_blind v_bimpm_hi v_bimpm_hi_blind" \
  "v_bimpm_both vqa_both vqa_both_blind" \
  "esim v_esim v_esim_hi v_esim_hi_blind" \
  "decomposable_attention esim_tree him" ;;
caption-check) set -- \
  "lstm_h v_lstm_hi vqa_hi vqa_hi_blind v_bimpm_hi v_bimpm_hi_blind v_esim_hi v_esim_hi_blind" ;;
*) echo "error: the study's datasets are vsnli-sample and caption-check." >&2 && exit 2 ;;
esac

.venv/bin/gte run plan -S dataset="$dataset" -S "only=[$(echo "$*" | tr ' ' ,)]" -S model=lstm_h \
  -S preset=laptop -S presets.laptop.features.network=timm/vgg16.tv_in1k
for models; do
  .venv/bin/gte export $models --to "$folder"
done
