from espnet_ext.cli.main import main

if __name__ == "__main__":
    main(prog_name="espnet-ext")
