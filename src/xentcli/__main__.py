from xentcli.cli.main import main

main()
