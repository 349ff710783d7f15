"""Prices a strip of calls: python3 client.py PORT SYMBOL STRIKE..."""

import socket
import sys

port, symbol, *strikes = sys.argv[1:]
with socket.create_connection(("127.0.0.1", int(port))) as service:
    rows = [f"{symbol},call,{strike},0.25,0.04\n" for strike in strikes]
    service.sendall("".join(["symbol,type,strike,years,rate\n", *rows]).encode())
    service.shutdown(socket.SHUT_WR)
    sys.stdout.writelines(service.makefile(encoding="utf-8"))
