from plyforge.cli.main import main

main()
