- name: Keep flakeward evidence
  if: always()
  uses: __UPLOAD__
  with:
    name: flakeward-${{ github.run_attempt }}-${{ job.check_run_id }}
    path: __PATH__
    if-no-files-found: error
