from gssl.cli.commands import main

main()
