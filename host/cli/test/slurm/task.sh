#!/bin/sh
# One task of the array. Its arguments: FOLDER SHARDS KERNJOB ARGUMENT...
folder=$1 shards=$2 kernjob=$3
shift 3
# The merged run writes the annotations.
unset GITHUB_ACTIONS

draft=$folder/$SLURM_JOB_ID.draft
"$kernjob" test --shard="$SLURM_ARRAY_TASK_ID/$shards" --json=- "$@" > "$draft"
code=$?
# A report gets its name only if neither kernjob nor this shell was killed.
if [ $code -le 4 ] && [ -s "$draft" ]; then
    mv "$draft" "$folder/$SLURM_ARRAY_TASK_ID.json"
fi
exit $code
