"""The entry point of `harte` and `python -m monitor`."""

import gc


def main() -> None:
    # By default, a fifth of a short command's time goes to collecting among its imports' objects.
    gc.set_threshold(100_000)
    from monitor import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # and so does the last collection, at the exit


if __name__ == "__main__":
    main()
