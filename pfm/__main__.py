from pfm.cli import main

main()
