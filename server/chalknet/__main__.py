from chalknet.cli import main

main()
