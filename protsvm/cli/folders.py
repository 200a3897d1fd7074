"""An exported folder in the place of FASTA files. Its settings become the command's defaults."""

import os
from pathlib import Path

from typer import Context

from protsvm.base.defaults import EXPORT_SETTINGS
from protsvm.cli.console import command


def open_folder(context: Context, seqs: list[str]) -> list[str]:
    """The files that ``SEQS`` stands for. It must be read before the options are."""
    if len(seqs) != 1 or not os.path.isfile(Path(seqs[0], EXPORT_SETTINGS)):
        return seqs
    with command():
        from protsvm.train.folder import SEQUENCES, read_settings

        settings = read_settings(Path(seqs[0]))
    context.default_map = {
        option.name: [settings[key]] if option.multiple else settings[key]
        for option in context.command.params
        if option.name and (key := option.opts[0].lstrip("-")) in settings
    }
    return [str(Path(seqs[0], SEQUENCES))]
