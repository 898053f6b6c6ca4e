from gssl.cli.main import main

main()
