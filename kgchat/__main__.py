from kgchat.cli.app import main

main()
